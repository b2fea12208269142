import { elevenlabs } from "./elevenlabs";
import type { Platform } from "./platform";
import { retell } from "./retell";
import { vapi } from "./vapi";

export const PLATFORMS: readonly Platform[] = [vapi, retell, elevenlabs];

/** Also the names of their sources. */
export const PLATFORM_TYPES = PLATFORMS.map(({ type }) => type);

export function platformOf(type: string): Platform {
  const platform = PLATFORMS.find((one) => one.type === type);
  if (!platform) throw new Error(`There is no platform ${type}`);
  return platform;
}
