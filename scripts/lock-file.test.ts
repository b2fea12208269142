import { expect, it } from "vitest";
import { packages } from "../package-lock.json";

// A registry mirror that lacks another platform's build makes npm drop it from the lock file, and then `npm ci` fails.
it("locks every platform's optional packages", () => {
  const wanted = Object.values(packages).flatMap((entry) => Object.keys(entry.optionalDependencies ?? {}));
  expect(wanted).toContain("@chdb/lib-darwin-arm64");
  expect(wanted.filter((name) => !Object.keys(packages).some((path) => path.endsWith(`node_modules/${name}`)))).toEqual(
    [],
  );
});
