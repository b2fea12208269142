import fc from "fast-check";
import { expect, it } from "vitest";
import { hasId, NO_IDS, withIds } from "./id-set";

it("holds what a Set holds, of random ids and of those that differ in one digit", () => {
  const counted = fc.tuple(fc.nat(15), fc.nat(15)).map(([at, digit]) =>
    digit
      .toString(16)
      .padEnd(at + 1, "0")
      .padStart(16, "0"),
  );
  const ids = fc.array(fc.oneof(counted, fc.stringMatching(/^[0-9a-f]{16}$/)), { maxLength: 30 });
  const property = fc.property(fc.array(ids), ids, (lots, others) => {
    const [set, added] = [lots.reduce(withIds, NO_IDS), new Set(lots.flat())];
    for (const id of [...added, ...others]) expect(hasId(set, id), id).toBe(added.has(id));
  });
  fc.assert(property, { seed: 1 });
});
