import type { Shard } from "../lib/spans/shard";
import type { TlsFiles } from "./tls-files";

export interface StorageOptions {
  dataDir?: string;
  clickhouseUrl?: string;
  clickhouseCluster?: string;
  shard?: Shard;
}

export interface Listening extends AccessOptions {
  host: string;
  ports: Ports;
}

export const ROLES = ["receiver", "builder", "api", "alerts"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_PORTS = { port: 4319, otlpHttpPort: 4318, otlpGrpcPort: 4317 };
export type Ports = typeof DEFAULT_PORTS;

export interface AccessOptions extends TlsFiles {
  /** Where people reach the dashboard, if not at the address that it listens on. */
  publicUrl?: string;
  allowedHosts?: string[];
  allowAnonymous?: boolean;
  /** The demo does, and must get in whatever the tokens are. */
  sendsToItself?: boolean;
}

export interface ServeOptions extends Partial<Ports>, StorageOptions, AccessOptions {
  config?: string;
  host: string;
  role: Role[];
}

/** The options that say where to listen, and for whom. A port that was not given is left out. */
export function listeningFrom(options: ServeOptions): ListeningOptions {
  const { host, publicUrl, allowedHosts, allowAnonymous, tlsCert, tlsKey, sendsToItself } = options;
  const { port, otlpHttpPort, otlpGrpcPort } = options;
  const given = Object.entries({ port, otlpHttpPort, otlpGrpcPort }).filter(([, value]) => value !== undefined);
  const ports = Object.fromEntries(given);
  return { host, ports, publicUrl, allowedHosts, allowAnonymous, tlsCert, tlsKey, sendsToItself };
}

export type ListeningOptions = Omit<Listening, "ports"> & { ports?: Partial<Ports> };
