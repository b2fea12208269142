import { z } from "zod";
import { callerSchema } from "../access/roles";
import type { Route } from "./route";

const path = "/api/v1/session";
const reply = z.object({ caller: callerSchema.nullable().describe("Null for someone who has to sign in.") });

export const ACCESS_ROUTES = {
  session: {
    method: "GET",
    path,
    role: "anyone",
    summary: "The caller's identity and role.",
    input: z.object({}),
    reply,
  },
  signIn: {
    method: "POST",
    path,
    role: "anyone",
    summary: "Exchanges a viewer's or an admin's token for the dashboard's cookie.",
    input: z.object({}),
    body: z.object({ token: z.string().trim().describe("A token from the configuration file.") }),
    reply,
  },
  signOut: {
    method: "DELETE",
    path,
    role: "anyone",
    summary: "Removes the dashboard's cookie.",
    input: z.object({}),
    reply,
  },
} as const satisfies Record<string, Route>;
