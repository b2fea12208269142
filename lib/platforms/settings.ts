import { z } from "zod";
import { TOKEN_PATTERN } from "../access/token-format";
import { PLATFORM_TYPES, platformOf } from ".";

const credential = z
  .string()
  .trim()
  .regex(TOKEN_PATTERN, "use the value alone, with no spaces and without the word Bearer");

const platformSchema = z
  .strictObject({
    name: z
      .string()
      .regex(/^\w[\w.-]*$/, "use only letters, digits, '.', '_' and '-'")
      .describe("The service of its calls, and the end of its webhook's address."),
    type: z.enum(PLATFORM_TYPES, `use one of ${PLATFORM_TYPES.join(", ")}`),
    secret: credential.optional().describe("What its webhooks are signed with."),
    apiKey: credential.optional().describe("With it, the server also fetches calls by itself."),
    url: z
      .string()
      .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), "use an http or https address")
      .optional()
      .describe("Replaces the API's address."),
    agents: z
      .array(z.string().min(1))
      .optional()
      .describe("The ids of the agents whose calls are fetched. By default all."),
    recordingHosts: z
      .array(
        z
          .string()
          .regex(
            /^(\*\.)?[\w-]+(\.[\w-]+)*(:\d+)?$/,
            "use a host's name, such as storage.example.com or *.example.com",
          ),
      )
      .default([])
      .describe("Stereo recordings on these hosts are fetched, measured and discarded."),
  })
  .refine(
    ({ secret, apiKey }) => secret !== undefined || apiKey !== undefined,
    "give a secret for webhooks, an apiKey for fetching, or both",
  );
export type PlatformSettings = z.infer<typeof platformSchema>;

export const PLATFORM_SETTINGS = {
  platforms: z
    .array(platformSchema)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "give each platform a name of its own")
    .default([]),
};

export const webhookSecretOf = ({ type, secret, apiKey }: PlatformSettings): string | undefined =>
  secret ?? (platformOf(type).signsWithApiKey ? apiKey : undefined);
