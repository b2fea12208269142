import { useState, type HTMLAttributes, type PointerEvent } from "react";

/** Rows count from the bottom. */
interface Cell {
  column: number;
  row: number;
}

/** Inclusive. */
export interface Box {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

const STEPS = new Map<string, [columns: number, rows: number]>([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, 1]],
  ["ArrowDown", [0, -1]],
  ["Home", [-Infinity, 0]],
  ["End", [Infinity, 0]],
  ["PageUp", [0, Infinity]],
  ["PageDown", [0, -Infinity]],
]);

const boxOf = (a: Cell, b: Cell): Box => ({
  left: Math.min(a.column, b.column),
  right: Math.max(a.column, b.column),
  bottom: Math.min(a.row, b.row),
  top: Math.max(a.row, b.row),
});

/** A rectangle drawn on a grid by mouse, finger or keys. `box` is what is pointed at; `onSelect(null)` clears. */
export function useBrush(
  columns: number,
  rows: number,
  onSelect: (box: Box | null) => void,
): { box: Box | null; handlers: HTMLAttributes<HTMLElement> } {
  const [cursor, setCursor] = useState<Cell | null>(null);
  const [anchor, setAnchor] = useState<Cell | null>(null);
  const inside = ({ column, row }: Cell): Cell => ({
    column: Math.min(Math.max(column, 0), columns - 1),
    row: Math.min(Math.max(row, 0), rows - 1),
  });
  const cellAt = ({ currentTarget, clientX, clientY }: PointerEvent): Cell => {
    const { left, bottom, width, height } = currentTarget.getBoundingClientRect();
    return inside({
      column: Math.floor((columns * (clientX - left)) / width),
      row: Math.floor((rows * (bottom - clientY)) / height),
    });
  };
  const point = (cell: Cell | null, from: Cell | null = null): void => {
    setCursor(cell);
    setAnchor(from);
  };
  const box = cursor && boxOf(inside(anchor ?? cursor), inside(cursor));
  const latest = { column: columns - 1, row: Math.floor(rows / 2) };

  const handlers: HTMLAttributes<HTMLElement> = {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      point(cellAt(event), cellAt(event));
    },
    onPointerMove(event) {
      point(cellAt(event), event.currentTarget.hasPointerCapture(event.pointerId) ? anchor : null);
    },
    onPointerUp(event) {
      if (anchor) onSelect(boxOf(inside(anchor), cellAt(event)));
      // After a finger's drag, the readout would only hide what was selected.
      if (event.pointerType === "touch" && box && (box.left < box.right || box.bottom < box.top)) point(null);
      else setAnchor(null);
    },
    // A finger that has been lifted has left too, and what it pointed at should stay readable.
    onPointerLeave: ({ pointerType }) => pointerType !== "touch" && point(null),
    onPointerCancel: () => point(null),
    onFocus: () => setCursor((known) => known ?? latest),
    onBlur: () => point(null),
    onKeyDown(event) {
      const step = STEPS.get(event.key);
      const from = cursor ?? latest;
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (step && (rows > 1 || step[1] === 0)) {
        const to = inside({ column: from.column + step[0], row: from.row + step[1] });
        point(to, event.shiftKey ? (anchor ?? from) : null);
      } else if (["Enter", " ", "Escape"].includes(event.key)) {
        onSelect(event.key === "Escape" ? null : box);
        setAnchor(null);
      } else return;
      event.preventDefault();
    },
  };
  return { box, handlers };
}
