import { z } from "zod";
import { TOKEN_ADVICE, TOKEN_PATTERN } from "./token-format";

export const ACCESS_ROLES = ["ingest", "viewer", "admin"] as const;
export type AccessRole = (typeof ACCESS_ROLES)[number];

const tokenSchema = z.strictObject({
  name: z.string().min(1).describe("Shown in the dashboard and in refusals. Two tokens may share one, for rotation."),
  role: z.enum(ACCESS_ROLES).describe("ingest sends spans and metrics, viewer reads, and admin does everything."),
  // A secret read from a file often ends in a line break.
  token: z
    .string("give the token as text, in quotes")
    .trim()
    .min(1, { error: "the token is empty; make one with `openssl rand -hex 32`", abort: true })
    .regex(TOKEN_PATTERN, TOKEN_ADVICE),
});

const tokensSchema = z.array(tokenSchema).superRefine((tokens, context) => {
  tokens.forEach(({ token, role }, position) => {
    const twin = tokens.slice(0, position).find((other) => other.token === token && other.role !== role);
    if (!twin) return;
    const message = `the ${twin.role} token "${twin.name}" has the same value; give each role its own`;
    context.addIssue({ code: "custom", path: [position, "token"], message });
  });
});

const ADDRESS_FORMS = [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()];
const proxyAddress = z
  .string()
  .refine(
    (text) => ADDRESS_FORMS.some((form) => form.safeParse(text).success),
    "use an IP address, or a range such as 10.1.2.0/24",
  )
  .refine((text) => !/\/0+$/.test(text), "that range would let anyone name any user; list only the proxy's addresses");

const trustedProxySchema = z.strictObject({
  userHeader: z
    .string()
    .regex(/^[\w-]+$/, "use a header's name, such as X-Forwarded-User")
    .describe("The header in which the proxy names the user that it has signed in."),
  from: z.array(proxyAddress).min(1).describe("The proxy's addresses. From any other, the header is ignored."),
  role: z.enum(["viewer", "admin"]).default("viewer").describe("The role of every user that the proxy names."),
  admins: z.array(z.string().min(1)).default([]).describe("Users who get the admin role."),
});

export const ACCESS_SETTINGS = {
  tokens: tokensSchema.default([]).describe("With any token, every request but /healthz and /readyz needs one."),
  trustedProxy: trustedProxySchema.optional().describe("Lets a reverse proxy sign people in."),
  recordingOrigins: z
    .array(z.string().regex(/^https?:\/\/(\*\.)?[\w.-]+(:\d+)?\/?$/, "use an origin such as https://*.example.com"))
    .default([])
    .describe("Where a recordingUrl redirects to. The browser plays audio from no other place."),
};

export type AccessSettings = z.infer<z.ZodObject<typeof ACCESS_SETTINGS>>;

export const needsSignIn = ({ tokens, trustedProxy }: AccessSettings): boolean =>
  tokens.length > 0 || trustedProxy !== undefined;
