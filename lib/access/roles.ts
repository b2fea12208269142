import { z } from "zod";
import { ACCESS_ROLES, type AccessRole } from "./settings";

export const callerSchema = z.object({
  name: z.string().describe("The token's name, or the user that the proxy named."),
  role: z.enum(ACCESS_ROLES),
  by: z
    .enum(["token", "cookie", "proxy", "default"])
    .describe("How the caller is known. `default` is anyone, on a server without sign-in."),
});
export type Caller = z.infer<typeof callerSchema>;

/** Null for a stranger. After too many guesses, what was shown is not looked at. */
export type Identity = Caller | null | "too_many_guesses";

export interface Denial {
  code: "unauthorized" | "forbidden" | "too_many_requests";
  message: string;
}

export const mayActAs = (role: AccessRole, needed: AccessRole): boolean => role === "admin" || role === needed;

export const UNKNOWN_TOKEN: Denial = { code: "unauthorized", message: "The token is not one of this server's." };
const TOO_MANY_GUESSES: Denial = {
  code: "too_many_requests",
  message: "Too many wrong tokens have come from this address. Try again in a few seconds.",
};
const NO_TOKEN: Denial = {
  code: "unauthorized",
  message: "This server needs a token, in the header Authorization: Bearer.",
};

/** Why the caller may not do what needs that role, if so. It never holds a token. */
export function denialOf(caller: Identity, needed: AccessRole, showedToken: boolean): Denial | undefined {
  if (caller === "too_many_guesses") return TOO_MANY_GUESSES;
  if (!caller) return showedToken ? UNKNOWN_TOKEN : NO_TOKEN;
  if (mayActAs(caller.role, needed)) return undefined;
  const roles = needed === "admin" ? "admin" : `${needed} or admin`;
  return {
    code: "forbidden",
    message: `This needs the ${roles} role, and "${caller.name}" has the ${caller.role} role.`,
  };
}

export const bearerIn = (authorization: string | undefined): string | undefined =>
  /^Bearer +(\S.*)$/i.exec(authorization?.trim() ?? "")?.[1];
