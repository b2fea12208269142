import { z } from "zod";

export const ACCESS_ROLES = ["ingest", "viewer", "admin"] as const;
export type AccessRole = (typeof ACCESS_ROLES)[number];

const tokenSchema = z.strictObject({ name: z.string().min(1), role: z.enum(ACCESS_ROLES), token: z.string().min(1) });

export const ACCESS_SETTINGS = { tokens: z.array(tokenSchema).default([]) };
