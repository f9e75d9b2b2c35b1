import assert from "node:assert/strict";
import { test } from "node:test";
import { scrollsSideways, visit, write } from "./harness.js";

const TIMEOUT = "lifecycle_hooks.drain.heartbeat_timeout";
const card = (page, title) => page.locator(".card", { has: page.locator("h2", { hasText: title }) }).first();

test("a sweep of one key places each mean by its value, and unfolds the other metrics", () =>
  visit(write(`sweep drain.toml --runs 2 --vary ${TIMEOUT}=5m,10m,20m --report`), async (page) => {
    const dots = card(page, "Longest drain").locator(".dot");
    assert.deepEqual(await dots.locator("title").allTextContents(), ["5m: 10m", "10m: 15m", "20m: 25m"]);
    const [a, b, c] = await dots.locator("circle").evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
    assert.ok(a.x < b.x && a.y > b.y);
    for (const axis of ["x", "y"]) assert.equal(((c[axis] - b[axis]) / (b[axis] - a[axis])).toFixed(1), "2.0");
    assert.equal(await card(page, "Instances terminated").isVisible(), false);
    await page.click("summary");
    assert.equal(await card(page, "Instances terminated").isVisible(), true);
  }));

test("a sweep of two keys is a heat map that deepens with the value, and fits a phone", () =>
  visit(
    write(`sweep drain.toml --runs 2 --vary ${TIMEOUT}=5m,20m --vary timing.shutdown=1m,5m,9m --report`),
    async (page) => {
      const cells = card(page, "Longest drain").locator("td[title]");
      assert.deepEqual(await cells.allInnerTexts(), ["6m", "10m", "14m", "21m", "25m", "29m"]);
      const colours = await cells.evaluateAll((all) => all.map((cell) => getComputedStyle(cell).backgroundColor));
      const lightness = colours.map((oklab) => Number(oklab.match(/[\d.]+/)));
      assert.ok(lightness.slice(1).every((next, n) => next < lightness[n]), colours.join());
      assert.equal(await scrollsSideways(page), false);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("a search opens with its answer, and draws lost work against cost", () =>
  visit(write(`tune hostile.toml --set expect.work_lost.max=0 --runs 5 --pass-rate 0.5 --vary ${TIMEOUT}=15m..1h:15m --report`), async (page) => {
    assert.equal(await page.innerText("h1"), `✓ Confirmed ${TIMEOUT} = 45m (2700 s)`);
    assert.match(await page.innerText(".tiles"), /today \(5m\): 0%/);
    assert.equal(await card(page, "Pass rate").locator(".chosen title").textContent(), "45m: 100% (56.55% to 100%)");
    assert.equal(await card(page, "Work lost against instance hours").locator(".dot").count(), 4);
    assert.equal(await page.locator("img, main script").count(), 0);
  }));

test("a search of several keys draws its frontier from the cheapest up, and fits a phone", () =>
  visit(
    write(`tune job.toml --runs 100 --pass-rate 0.9 --vary ${TIMEOUT}=1m,10m,20m,2h --vary timing.shutdown=0s,1m --report`),
    async (page) => {
      assert.match(await page.innerText("h1"), /^✓ Confirmed\s+lifecycle_hooks.drain.heartbeat_timeout = 2h/);
      const dots = card(page, "Pass rate").locator(".dot circle");
      const places = await dots.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
      assert.ok(places.length >= 3 && places.slice(1).every((next, n) => next.x > places[n].x && next.y < places[n].y));
      assert.equal(await scrollsSideways(page), false);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("a comparison opens with its verdict, and keeps names as text", () =>
  visit(write("compare hostile.toml hostile.toml --set expect.work_lost.max=1000 --runs 80 --report"), async (page) => {
    assert.match(await page.innerText("h1"), /^✓ Safe/);
    assert.match(await page.innerText(".tiles"), /before: 100%/);
    assert.equal(await page.locator("img, main script").count(), 0);
  }));

test("values that look like markup stay text", () =>
  visit(write("sweep hostile.toml --runs 1 --vary group.name=<img/src=x/onerror=alert(1)>,</svg><script> --report"), async (page) => {
    assert.deepEqual(await page.locator(".points th[scope=row]").allInnerTexts(), ["<img/src=x/onerror=alert(1)>", "</svg><script>"]);
    assert.equal(await page.locator("img, main script").count(), 0);
  }));

const jobs = () => write(`sweep job.toml --runs 100 --vary ${TIMEOUT}=40m,1m,2h,10m --report`);

test("a table sorts by any column, either way round", () =>
  visit(jobs(), async (page) => {
    const labels = async () => (await page.locator(".points tbody th").allInnerTexts()).map((label) => label.split(/\s/)[1]);
    const sort = async (name) => (await page.locator(".points thead button", { hasText: name }).click(), labels());
    assert.deepEqual(await labels(), ["40m", "1m", "2h", "10m"]);
    assert.deepEqual(await sort("Work lost"), ["2h", "40m", "10m", "1m"]);
    assert.deepEqual(await sort("Work lost"), ["1m", "10m", "40m", "2h"]);
    assert.equal(await page.locator("[aria-sort=descending]").innerText(), "Work lost");
    await sort(TIMEOUT);
    assert.deepEqual(await sort(TIMEOUT), ["2h", "40m", "10m", "1m"]);
  }));

test("a pass rate of 99% lies plainly below one of 100%", () =>
  visit(jobs(), async (page) => {
    const chart = card(page, "Pass rate");
    const height = async (tip) => (await chart.locator(".dot", { hasText: tip }).locator("circle").boundingBox()).y;
    assert.ok((await height("40m: 99%")) - (await height("2h: 100%")) > 15);
  }));

test("the cheapest passing point is marked in the table, the charts and the heat maps", async () => {
  await visit(jobs(), async (page) => {
    assert.deepEqual(await page.locator(".points th:has(mark)").allInnerTexts(), ["✓ 2h\ncheapest passing"]);
    assert.equal(await card(page, "Cost").locator(".labels").first().textContent(), "2h (cheapest passing)");
    assert.match(await card(page, "Work lost").locator("h2").innerText(), /expected at most 0 in each run/);
  });
  await visit(write(`sweep job.toml --runs 100 --vary ${TIMEOUT}=1m,40m,2h --vary group.hourly_price=2,1 --report`), async (page) => {
    const map = card(page, "Pass rate");
    assert.match(await map.locator(".marked").getAttribute("title"), /^2h × 1: 100%/);
    const shade = (rate) => map.locator("td", { hasText: rate }).first().evaluate((cell) => getComputedStyle(cell).backgroundColor);
    assert.notEqual(await shade("99%"), await shade("100%"));
  });
});

test("row labels stay in view while a table or a heat map scrolls on a phone", () =>
  visit(
    write(`sweep job.toml --runs 2 --vary ${TIMEOUT}=1m,2h --vary group.hourly_price=1..12 --report`),
    async (page) => {
      for (const table of [".points", ".heat"]) {
        const box = page.locator(`.scrolls:has(${table})`).first();
        assert.ok(await box.evaluate((it) => ((it.scrollLeft = 1e4), it.scrollLeft > 50)), `${table} scrolls`);
        const [frame, label] = [await box.boundingBox(), await box.locator("th[scope=row]").first().boundingBox()];
        assert.ok(Math.abs(label.x - frame.x) < 3 && label.width < frame.width / 2, table);
      }
      assert.equal(await scrollsSideways(page), false);
    },
    { viewport: { width: 360, height: 740 } },
  ));
