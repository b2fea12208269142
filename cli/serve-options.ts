export const ROLES = ["receiver", "builder", "api"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_PORTS = { port: 4319, otlpHttpPort: 4318, otlpGrpcPort: 4317 };
export type Ports = typeof DEFAULT_PORTS;

export interface ServeOptions extends Partial<Ports> {
  dataDir?: string;
  clickhouseUrl?: string;
  config?: string;
  host: string;
  role: Role[];
}
