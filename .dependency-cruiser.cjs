const PARTS = "^(app|caller|cli|collector|components|db|kit|lib|pipeline|runtime|server|testing)/";

/** A folder may import itself, packages, and what is listed here. */
const MAY_IMPORT = {
  lib: ["kit/convention.ts"],
  db: ["lib/"],
  collector: ["lib/", "db/"],
  server: ["lib/", "db/"],
  components: ["lib/"],
  app: ["lib/", "components/"],
  kit: [],
  caller: ["lib/"],
  pipeline: ["kit/index.ts", "kit/browser/index.ts", "caller/wav.ts"],
  runtime: ["lib/", "db/", "collector/", "server/", "caller/"],
  cli: ["lib/", "db/", "collector/", "server/", "runtime/", "pipeline/", "kit/", "caller/"],
};

const rule = (name, from, to) => ({ name, severity: "error", from: { path: from }, to });

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([part, allowed]) =>
      rule(`${part}-imports`, `^${part}/`, {
        path: PARTS,
        pathNot: [`${part}/`, ...allowed].map((path) => `^${path}`),
      }),
    ),
    rule("lib-does-no-io", "^lib/", { dependencyTypes: ["core"], pathNot: "^crypto$" }),
    rule("kit-needs-only-opentelemetry", "^kit/", { path: "node_modules/", pathNot: "node_modules/@opentelemetry/" }),
    rule("convention-imports-nothing", "^kit/convention.ts", {}),
    rule("sql-stays-in-db", "^(?!db/)", { path: "^db/clickhouse/sql.ts|node_modules/(@clickhouse|chdb)/" }),
    rule("no-cycles", ".", { circular: true }),
  ],
  options: {
    exclude: "\\.test\\.ts$|^kit/(dist/|build\\.mjs)",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};
