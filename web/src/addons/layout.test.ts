import { expect, test } from "vitest";
import type { Addon } from "../api/types";
import { box, layOut } from "./layout";

const addon = (name: string, ...after: string[]): Addon => ({ name, state: "Ready", after });

test("each add-on stands to the right of all that it comes after", () => {
  const { boxes, wires } = layOut([addon("web", "migrate", "seed"), addon("migrate"), addon("seed", "migrate")]);
  const column = (x: number) => x / (box.width + box.gapX);
  expect(boxes.map(({ addon, x }) => [addon?.name, column(x)])).toEqual([
    [undefined, 0],
    ["migrate", 1],
    ["seed", 2],
    ["web", 3],
  ]);
  expect(wires.map(({ from, to }) => `${from.addon?.name ?? "services"} ${to.addon?.name ?? ""}`)).toEqual([
    "services migrate",
    "migrate seed",
    "migrate web",
    "seed web",
  ]);
});

test("a cycle, or a name that has gone, still gives each a box", () => {
  expect(layOut([addon("a", "b"), addon("b", "a", "gone")]).boxes).toHaveLength(3);
});
