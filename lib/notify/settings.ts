import { z } from "zod";

const channelSchema = z.strictObject({ name: z.string().min(1), type: z.literal("webhook"), url: z.string() });

export const CHANNEL_SETTINGS = { channels: z.array(channelSchema).default([]) };
