import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// These are linted without type information: tests and configuration need no types, and the LiveKit agent has its own packages.
const UNTYPED = [
  "**/*.test.ts",
  "e2e/**",
  "testing/**",
  "*.config.{js,ts}",
  "**/*.{mjs,cjs}",
  "interop/livekit-node/**",
  "interop/*.ts",
];

export default defineConfig(
  globalIgnores(["**/dist/", ".next/", "next-env.d.ts", "interop/.envs/", "**/.venv/", "test-results/"]),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { globals: globals.node, parserOptions: { projectService: true } },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/no-meaningless-void-operator": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  { files: ["{app,components}/**"], extends: [reactHooks.configs.flat.recommended] },
  {
    files: ["lib/**"],
    ignores: UNTYPED,
    rules: {
      "no-restricted-properties": [
        "error",
        { object: "Date", property: "now", message: "lib has no clock: pass the time in." },
      ],
    },
  },
  {
    files: UNTYPED,
    extends: [typescript.configs.disableTypeChecked],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "off" },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
);
