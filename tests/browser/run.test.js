import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, scrollsSideways, troubles, visit, write } from "./harness.js";

const report = (name) => write(`run ${name}.toml --report`);
const text = async (page, selector) => (await drawn(page), page.innerText(selector));

/** Where a share of the time in view lies on the screen, in one lane. The ids are short, so the margin is its least. */
async function spot(page, share, lane) {
  const { x, y, width } = await page.locator("#lanes").boundingBox();
  return [x + 52 + share * (width - 68), y + 22 * lane + 11];
}

/** The name of the palette's colour that is drawn there. */
async function colourAt(page, share, lane) {
  await drawn(page);
  return page.locator("#lanes canvas").evaluate(
    (canvas, [x, y]) => {
      const box = canvas.getBoundingClientRect();
      const pixel = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data.slice(0, 3);
      const hex = `#${[...pixel].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
      return ["service", "held", "shutdown", "ink"].find((name) => getComputedStyle(canvas).getPropertyValue(`--${name}`) === hex);
    },
    await spot(page, share, lane),
  );
}

test("a history's page tells the time of day, and opens on the instance that is asked for", () =>
  visit(write("replay ../../../docs/examples/history/activities.json --instance i-0a11 --report"), async (page) => {
    assert.match(await text(page, "#shown"), /from 09:02:00 to 10:47:19/);
    assert.match(await text(page, "#instance"), /i-0a11[^]*2m 43s terminating[^]*10:44:36/);
    assert.equal(await scrollsSideways(page), false);
  }));

for (const colorScheme of ["light", "dark"]) {
  test(`a lane is coloured by state, with its timeout marked, in the ${colorScheme} scheme`, () =>
    visit(
      report("drain"),
      async (page) => {
        await page.click("#reset");
        const colours = [];
        for (const minute of [12, 31, 40, 43, 52]) colours.push(await colourAt(page, minute / 60, 1));
        assert.deepEqual(colours, ["service", "held", "ink", "shutdown", undefined]);
        const ground = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        assert.equal(Number(ground.match(/\d+/)) < 128, colorScheme === "dark");
      },
      { colorScheme },
    ));
}

test("clicking an instance tells why it was picked and where its drain time went", () =>
  visit(report("drain"), async (page) => {
    await page.click("#reset");
    await page.mouse.click(...(await spot(page, 0.1, 3)));
    assert.match(await text(page, "#instance"), /^i-4\n.*Nothing changed/s);
    await page.mouse.click(...(await spot(page, 0.5, 1)));
    const story = await text(page, "#instance");
    for (const part of [/^i-2\n/, /\[OldestInstance\]/, /25m = 20m held by hooks \+ 5m shutting down/, /no handler/]) {
      assert.match(story, part);
    }
    await page.keyboard.press("ArrowUp");
    assert.equal(await text(page, "#instance h2"), "i-1");
  }));

test("the page opens on the time in which something happens, and says that it is zoomed in", () =>
  visit(write("run drain.toml --set duration=10d --report"), async (page) => {
    assert.equal(await text(page, "#shown"), "4, from 0:16:53 to 0:48:08");
    assert.equal(await text(page, "#zoomed"), "zoomed in on a run of 10d");
    assert.equal(await colourAt(page, 0.3, 1), "held");
    await page.click("#reset");
    assert.deepEqual([await text(page, "#shown"), await text(page, "#zoomed")], ["4, from 0:00:00 to 10d 00:00:00", ""]);
  }));

test("findings show keys and commands as code", () =>
  visit(report("overloaded"), async (page) => {
    assert.doesNotMatch(await text(page, "main"), /`/);
    const command = page.locator(".findings code.command").first();
    assert.equal(await command.innerText(), "--set workloads.renders.slots=3");
    await command.click();
    assert.equal(await page.evaluate(() => String(getSelection()).trim()), await command.innerText());
  }));

test("cards have names in words", () =>
  visit(report("day"), async (page) => {
    const names = ["Work lost", "Wait, p99", "Share unserved", "Hook timeouts", "Longest drain", "Fewest serving", "Cost"];
    assert.deepEqual(await page.locator(".tile .label").allInnerTexts(), names);
  }));

test("the refresh's strip says why it was rolled back", () =>
  visit(report("busy"), async (page) => {
    const strip = page.locator("figure", { has: page.locator("b", { hasText: "Instance refresh" }) });
    const reason = /starts to roll back from \d+%: alarm errors is in ALARM/;
    assert.match(await strip.innerText(), reason);
    await strip.scrollIntoViewIfNeeded();
    const { x, y, width } = await strip.locator("canvas").boundingBox();
    const tips = [];
    for (let share = 0.75; share < 0.8; share += 0.004) {
      await page.mouse.move(x + share * width, y + 11);
      tips.push(await page.innerText("#tip"));
    }
    assert.ok(tips.some((tip) => tip.includes("RollbackInProgress") && reason.test(tip)), tips.join("\n"));
  }));

for (const [width, height] of [[360, 740], [900, 500]]) {
  test(`a tapped lane's story comes into view on a screen of ${width} by ${height}`, () =>
    visit(
      report("day"),
      async (page) => {
        const isInView = () => page.locator("#instance h2").evaluate((name) => {
          const { x, y, bottom } = name.getBoundingClientRect();
          return bottom < innerHeight && document.elementFromPoint(x + 2, y + 2) === name;
        });
        await page.locator("#lanes").evaluate((lanes) => lanes.scrollIntoView());
        const before = await text(page, "#instance h2");
        assert.equal(await isInView(), false);
        const { x, y } = await page.locator("#lanes").boundingBox();
        await page.touchscreen.tap(x + 150, y + 390);
        assert.notEqual(await text(page, "#instance h2"), before);
        assert.equal(await isInView(), true);
        await page.tap("#close");
        assert.equal(await isInView(), false);
      },
      { viewport: { width, height }, hasTouch: true },
    ));
}

test("dragging zooms the lanes and the charts together, and a double click zooms out", () =>
  visit(report("drain"), async (page) => {
    const capacities = async () => {
      await page.mouse.move(...(await spot(page, 0.1, 0)));
      return page.locator("figure output").allInnerTexts();
    };
    await page.click("#reset");
    await drawn(page);
    assert.deepEqual(await capacities(), ["4", "0", "4"]);
    await page.mouse.move(...(await spot(page, 0.4, 0)));
    await page.mouse.down();
    await page.mouse.move(...(await spot(page, 0.6, 1)), { steps: 3 });
    await page.mouse.up();
    assert.match(await text(page, "#shown"), /from 0:2[34]:\d\d to 0:3[56]:\d\d/);
    assert.equal(await colourAt(page, 0.1, 1), "held");
    assert.deepEqual(await capacities(), ["2", "2", "2"]);
    await page.mouse.dblclick(...(await spot(page, 0.5, 0)));
    assert.equal(await text(page, "#shown"), "4, from 0:00:00 to 1:00:00");
  }));

test("the buttons, the keys and the wheel move within the run", () =>
  visit(report("drain"), async (page) => {
    await page.click("#reset");
    await page.click("#zoom-in");
    assert.equal(await text(page, "#shown"), "4, from 0:15:00 to 0:45:00");
    for (let press = 0; press < 5; press++) await page.press("#plots", "ArrowRight");
    assert.equal(await text(page, "#shown"), "4, from 0:30:00 to 1:00:00");
    await page.mouse.move(...(await spot(page, 1, 0)));
    await page.keyboard.down("Control");
    for (let turn = 0; turn < 3; turn++) await page.mouse.wheel(0, -100);
    assert.match(await text(page, "#shown"), /^2 of 4, from 0:5/);
  }));

test("a day of scaling has load, queue and alarms, and fits a phone", () =>
  visit(
    report("day"),
    async (page) => {
      assert.deepEqual(await page.locator("figcaption b").allInnerTexts(), ["Capacity", "Load", "CPU", "Queue", "Alarms"]);
      assert.equal(await scrollsSideways(page), false);
      await page.check("#troubled");
      await drawn(page);
      await page.press("#plots", "ArrowDown");
      assert.match(await text(page, "#shown"), /^\d+ of \d+/);
      assert.match(await text(page, "#instance"), /timed out/);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("any one of 5,000 instances over a month can be found, scrolled to and clicked", () =>
  visit(report("month"), async (page) => {
    assert.match(await text(page, "#shown"), /^10,800, from 0:00:00 to 3\dd/);
    await page.fill("#find", "i-4321");
    assert.equal(await text(page, "#instance h2"), "i-4321");
    await page.fill("#find", "");
    await page.check("#tall");
    await drawn(page);
    await page.locator("#lanes").evaluate((lanes) => (lanes.scrollTop = 22 * 9000));
    await page.mouse.click(...(await spot(page, 0.5, 2)));
    assert.equal(await text(page, "#instance h2"), "i-9003");
  }));

test("names that look like markup stay text", async () => {
  await visit(report("hostile"), async (page) => {
    await page.mouse.move(...(await spot(page, 0.5, 0)));
    assert.equal(await page.title(), "Run of </title><img src=x onerror=alert(1)> · asgsim");
    assert.equal(await text(page, "#instance h2"), "</script><script>alert(2)</script>");
    assert.match(await text(page, "#instance"), /<b id=injected>&amp;.*]]><svg onload=alert\(3\)>/s);
    assert.equal(await page.locator("img, #injected, [onload]").count(), 0);
  });
  await visit(write("run hostile.toml --timeline", "svg"), async (page) => {
    assert.equal(await page.locator("parsererror, script, img").count(), 0);
    assert.match(await page.locator("text").first().textContent(), /^<\/title><img/);
  });
});

test("the page refuses a script that is not its own, and these tests notice", async () => {
  const found = await troubles(report("drain"), async (page) => {
    await page.evaluate(() => document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" })));
    assert.equal(await page.evaluate(() => window.ran), undefined);
  });
  assert.match(found.join(), /Content Security Policy/);
});

test("a node's story says what held its drain, and its app's name stays text above its chart", () => {
  const hook = "lifecycle_hooks=[{name='drain',transition='terminating',handler={completes_after='drained'},heartbeat_timeout='9m'}]";
  const app = "kubernetes.apps.cache.name='<img/src=x>'";
  return visit(write(`run cluster.toml --set ${hook} --set ${app} --report`), async (page) => {
    const story = await text(page, "#instance");
    assert.match(story, /ITS NODE[^]*budget api allowed no eviction for 9m: its replacement fits on no node/);
    assert.match(story, /1 replica killed as the grace period ran out: <img\/src=x>-1/);
    assert.deepEqual(await page.locator("figcaption b").allInnerTexts(), ["Capacity", "Budget api", "App <img/src=x>"]);
    assert.equal(await scrollsSideways(page), false);
  });
});

test("a warm pool has a chart, and a rolled back update says why below its strip", async () => {
  await visit(report("pool"), async (page) => {
    assert.deepEqual(await page.locator("figcaption b").allInnerTexts(), ["Capacity", "Warm pool"]);
    assert.match(await text(page, "#instance"), /and then it is in the warm pool, stopped/);
  });
  await visit(write("run stack.toml --set versions.0.app_fails=true --report"), async (page) => {
    assert.match(await text(page, "figure:has-text('Rolling update')"), /too few new instances signalled in time/);
  });
});
