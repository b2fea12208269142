import type { Listening } from "./listeners";
import type { StorageOptions } from "./storage-options";

export const ROLES = ["receiver", "builder", "api", "alerts"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_PORTS = { port: 4319, otlpHttpPort: 4318, otlpGrpcPort: 4317 };
export type Ports = typeof DEFAULT_PORTS;

export interface ServeOptions extends Partial<Ports>, StorageOptions {
  publicUrl?: string;
  config?: string;
  host: string;
  role: Role[];
}

/** The options that say where to listen. A port that was not given is left out. */
export function listeningFrom({ host, publicUrl, port, otlpHttpPort, otlpGrpcPort }: ServeOptions): ListeningOptions {
  const given = Object.entries({ port, otlpHttpPort, otlpGrpcPort }).filter(([, value]) => value !== undefined);
  return { host, publicUrl, ports: Object.fromEntries(given) };
}

export type ListeningOptions = Omit<Listening, "ports"> & { ports?: Partial<Ports> };
