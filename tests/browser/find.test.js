// Getting to an instance's lane: by the Find box, and by the links on its id.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, visit, write } from "./harness.js";

const text = async (page, selector) => (await drawn(page), page.innerText(selector));

// Web-A1 leaves at 20m and its hook times out. The other two stay.
const FLEET = "instances=[{id='Web-A1',zone='north',age='2h'},{id='Web-B2',zone='south',age='1h'},{id='Web-B22',zone='west',age='1m'}]";
const named = () => write(`run drain.toml --set ${FLEET} --set group.desired_capacity=3 --set duration=2h --report`);

async function find(page, typed) {
  await page.fill("#find", typed);
  await page.press("#find", "Enter");
  return [await text(page, "#instance h2"), await text(page, "#found")];
}

test("Enter selects the one match, in any letter case", () =>
  visit(named(), async (page) => {
    await page.fill("#find", "WEST");
    assert.deepEqual([await text(page, "#instance h2"), await text(page, "#found")], ["Web-A1", "Web-B22 matches. Press Enter to select it."]);
    assert.deepEqual(await find(page, "WEST"), ["Web-B22", "Web-B22 matches."]);
    assert.deepEqual(await find(page, " a1 "), ["Web-A1", "Web-A1 matches."]);
    assert.deepEqual(await find(page, "web-b2"), ["Web-B2", "Web-B2 matches."]);
  }));

test("Find says when there are several matches, or none, and selects nothing", () =>
  visit(named(), async (page) => {
    assert.deepEqual(await find(page, "web-b"), ["Web-A1", "2 instances match."]);
    assert.deepEqual(await find(page, "<b>"), ["Web-A1", "No instance matches “<b>”."]);
    assert.deepEqual(await find(page, ""), ["Web-A1", ""]);
  }));

test("Find says when the filter hides a match, and offers to show it", () =>
  visit(named(), async (page) => {
    await page.check("#troubled");
    assert.deepEqual(await find(page, "west"), ["Web-B22", "Web-B22 matches, but it is hidden by “Only timeouts and lost work”. Show it"]);
    assert.match((await find(page, "web"))[1], /^3 instances match, but 2 are hidden by/);
    await page.click("#found button");
    assert.deepEqual([await page.isChecked("#troubled"), await text(page, "#found")], [false, "3 instances match."]);
  }));

test("Find says when a match is outside the time in view, and Enter goes there", () =>
  visit(named(), async (page) => {
    for (let press = 0; press < 12; press++) await page.click("#later");
    await page.fill("#find", "north");
    assert.match(await text(page, "#found"), /^Web-A1 matches, but it is outside the time in view/);
    assert.deepEqual(await find(page, "north"), ["Web-A1", "Web-A1 matches."]);
    assert.match(await text(page, "#shown"), /^1 of 3, from 0:00:00/);
  }));

test("every loss can be listed, and its id leads to its lane at that time", () =>
  visit(write("run busy.toml --report"), async (page) => {
    const kinds = await page.locator(".losses > li:has(details)").all();
    assert.ok(kinds.length > 0);
    for (const kind of kinds) {
      assert.equal(await kind.locator(".every-loss").isVisible(), false);
      await kind.locator("summary").click();
      const rows = await kind.locator(".every-loss li").allInnerTexts();
      assert.equal(await kind.locator("summary").innerText(), `List all ${rows.length} losses`);
      assert.equal(rows.reduce((sum, row) => sum + parseInt(row), 0), parseInt(await kind.innerText()));
    }
    await page.fill("#find", "nothing like it");
    for (let press = 0; press < 6; press++) await page.click("#zoom-in");
    const row = page.locator(".every-loss li").last();
    const [, id, time] = (await row.innerText()).match(/on (\S+) at (\S+)/);
    await row.locator("a").click();
    assert.deepEqual([await text(page, "#instance h2"), await page.inputValue("#find")], [id, ""]);
    const seconds = (clock) => clock.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
    const [from, to] = (await text(page, "#shown")).match(/\d+:\d+:\d+/g).map(seconds);
    assert.ok(from < seconds(time) && seconds(time) < to && to - from < 3600, `${from} ${time} ${to}`);
  }));

test("an id in the timeline leads to its lane, and scrolls to the lanes", () =>
  visit(
    write("run busy.toml --report"),
    async (page) => {
      await page.check("#troubled");
      const link = page.locator(".log li", { hasText: "completed by its handler" }).last().locator("a").first();
      await link.click();
      assert.equal(await text(page, "#instance h2"), await link.innerText());
      const { y } = await page.locator("#lanes").boundingBox();
      assert.ok(y > 0 && y < 400, `the lanes are at ${y}`);
    },
    { viewport: { width: 1300, height: 700 } },
  ));
