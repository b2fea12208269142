// Builds the package twice, since a CommonJS project needs declarations in its own format too.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const tsc = [createRequire(import.meta.url).resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"];

rmSync("dist", { recursive: true, force: true });
for (const flags of [[], ["--module", "CommonJS", "--moduleResolution", "Bundler", "--outDir", "dist/cjs"]]) {
  execFileSync(process.execPath, [...tsc, ...flags], { stdio: "inherit" });
}
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');
