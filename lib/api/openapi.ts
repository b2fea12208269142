import { z } from "zod";
import { errorSchema, ROUTES } from "./routes";

const asJson = (description: string, schema: z.ZodType): object => ({
  description,
  content: { "application/json": { schema: z.toJSONSchema(schema) } },
});

export function openApiDocument(version: string): object {
  const paths = Object.entries(ROUTES).map(([operationId, route]) => {
    const { properties = {}, additionalProperties } = z.toJSONSchema(route.input, { io: "input" });
    const parameters: object[] = Object.entries(properties).map(([name, schema]) => {
      const inPath = route.path.includes(`:${name}`);
      return { name, in: inPath ? "path" : "query", required: inPath, schema };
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
    const responses = { 200: asJson("Success", route.reply), default: asJson("An error", errorSchema) };
    const operation = { operationId, summary: route.summary, parameters, responses };
    return [route.path.replace(/:(\w+)/g, "{$1}"), { [route.method.toLowerCase()]: operation }] as const;
  });
  return { openapi: "3.1.0", info: { title: "Turnscope", version }, paths: Object.fromEntries(paths) };
}
