import type { CHANNEL_ROUTES } from "../lib/api/channel-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const channelHandlers = (_parts: ApiParts): HandlersOf<typeof CHANNEL_ROUTES> => ({});
