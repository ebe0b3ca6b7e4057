import type { Addon } from "../api/types";

/** In pixels. Every box has the same size, so the wires need no measuring. */
export const box = { width: 168, height: 60, gapX: 44, gapY: 14 };

export interface Placed {
  /** Undefined for the services, which all add-ons come after. */
  addon?: Addon;
  x: number;
  y: number;
}

/** Puts each add-on in a column to the right of all that it comes after. */
export function layOut(addons: Addon[]) {
  const byName = new Map(addons.map((addon) => [addon.name, addon]));
  const upstream = ({ after = [] }: Addon) => after.flatMap((name) => byName.get(name) ?? []);
  const stages = new Map<Addon, number>();
  function stageOf(addon: Addon): number {
    if (!stages.has(addon)) {
      stages.set(addon, 0); // Add-ons that are leaving may still name each other.
      stages.set(addon, 1 + Math.max(0, ...upstream(addon).map(stageOf)));
    }
    return stages.get(addon) ?? 0;
  }

  const columns: (Addon | undefined)[][] = [[undefined]];
  for (const addon of addons) (columns[stageOf(addon)] ??= []).push(addon);
  const [stepX, stepY] = [box.width + box.gapX, box.height + box.gapY];
  const rows = Math.max(...columns.map((column) => column.length));
  const boxes = columns.flatMap((column, i) =>
    column.map((addon, j): Placed => ({ addon, x: i * stepX, y: (j + (rows - column.length) / 2) * stepY })),
  );

  const placeOf = new Map(boxes.map((placed) => [placed.addon, placed]));
  const wires = boxes.flatMap((to) => {
    if (!to.addon) return [];
    const sources = upstream(to.addon);
    return (sources.length > 0 ? sources : [undefined]).flatMap((source) => {
      const from = placeOf.get(source);
      return from ? { from, to, path: curve(from, to) } : [];
    });
  });
  return { boxes, wires, width: columns.length * stepX - box.gapX, height: rows * stepY - box.gapY };
}

function curve(from: Placed, to: Placed): string {
  const [x1, y1, x2, y2] = [from.x + box.width, from.y + box.height / 2, to.x, to.y + box.height / 2];
  return `M${x1} ${y1}C${x1 + box.gapX / 2} ${y1} ${x2 - box.gapX / 2} ${y2} ${x2} ${y2}`;
}
