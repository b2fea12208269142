import { z } from "zod";
import { roleFor, type Route } from "./route";
import { errorSchema, ROUTES } from "./routes";

const asJson = (description: string, schema: z.ZodType, io: "input" | "output" = "output"): object => ({
  description,
  content: { "application/json": { schema: z.toJSONSchema(schema, { io }) } },
});

export function openApiDocument(version: string): object {
  const paths = Object.entries<Route>(ROUTES).map(([operationId, route]) => {
    const { properties = {}, required = [], additionalProperties } = z.toJSONSchema(route.input, { io: "input" });
    const parameters: object[] = Object.entries(properties).map(([name, schema]) => {
      const inPath = route.path.includes(`:${name}`);
      return { name, in: inPath ? "path" : "query", required: inPath || required.includes(name), schema };
    });
    if (additionalProperties !== undefined) {
      const schema = { type: "object", additionalProperties: { type: "string" } };
      parameters.push({
        name: "dimensions",
        in: "query",
        description: "A dimension filters by its name: service=support.",
        explode: true,
        schema,
      });
    }
    const success = route.mediaType
      ? { description: "A file", content: { [route.mediaType]: { schema: { type: "string" } } } }
      : asJson("Success", route.reply);
    const requestBody = route.body && { required: true, ...asJson("JSON", route.body, "input") };
    const responses = { 200: success, default: asJson("An error", errorSchema) };
    const role = roleFor(route);
    const security = role === "anyone" ? [] : [{ token: [role] }];
    const operation = { operationId, summary: route.summary, security, parameters, requestBody, responses };
    return [route.path.replace(/:(\w+)/g, "{$1}"), { [route.method.toLowerCase()]: operation }] as const;
  });
  const byPath: Record<string, object> = {};
  for (const [path, operation] of paths) byPath[path] = { ...byPath[path], ...operation };
  const token = { type: "http", scheme: "bearer", description: "Needed once the configuration lists tokens." };
  const components = { securitySchemes: { token } };
  return { openapi: "3.1.0", info: { title: "Turnscope", version }, paths: byPath, components };
}
