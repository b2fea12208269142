import { execFileSync } from "node:child_process";
import { getPriority } from "node:os";
import { expect, it } from "vitest";

// In a process of its own, since it cannot be undone.
it.runIf(process.platform === "linux")("lowers every thread but the main one", () => {
  const script = `import { readdirSync, readFileSync } from "node:fs";
    import { favourMainThread } from "${new URL("thread-priority.ts", import.meta.url).href}";
    favourMainThread();
    const nice = (id) => Number(readFileSync("/proc/self/task/" + id + "/stat", "utf8").split(") ")[1].split(" ")[16]);
    const others = readdirSync("/proc/self/task").filter((id) => Number(id) !== process.pid);
    console.log(JSON.stringify([nice(process.pid), ...new Set(others.map(nice))]));`;
  const output = execFileSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script]);
  expect(JSON.parse(output.toString())).toEqual([getPriority(), Math.min(getPriority() + 5, 19)]);
});
