import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { BlockList, isIPv6 } from "node:net";
import type { SignOuts } from "../../db/settings/sign-outs";
import { bearerIn, type Caller, type Identity } from "../../lib/access/roles";
import { needsSignIn, type AccessSettings } from "../../lib/access/settings";
import { GuessLimiter } from "./guesses";

export const SESSION_COOKIE = "turnscope_session";
export const SESSION_SECONDS = 7 * 86_400;

const ANYONE: Caller = { name: "anyone", role: "admin", by: "default" };

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
/** Digests have one length, so the time taken tells nothing of a secret's text or length. */
const isSame = (shown: string, secret: string): boolean => timingSafeEqual(digest(shown), digest(secret));
const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** Signed with the token itself, so every process with that token can check it, and it ends when the token does. */
export const sessionFor = (token: string, endsAtMs: number): string =>
  `${endsAtMs}.${createHmac("sha256", token).update(`turnscope session ${endsAtMs}`).digest("base64url")}`;

const endOf = (session: string): number => Number(session.split(".")[0]);

/** Tells who is asking. */
export class Gate {
  readonly #proxies = new BlockList();
  readonly #guesses = new GuessLimiter();

  constructor(
    private readonly settings: AccessSettings,
    private readonly signOuts: Pick<SignOuts, "has" | "add">,
  ) {
    for (const range of settings.trustedProxy?.from ?? []) {
      const [address = "", bits = isIPv6(range) ? 128 : 32] = range.split("/");
      this.#proxies.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  async byToken(shown: string | undefined, address: string | undefined): Promise<Identity> {
    if (!needsSignIn(this.settings)) return ANYONE;
    return shown === undefined ? null : this.#paced(address, shown, this.#byToken(shown));
  }

  /** A proxy may pass on a bearer token of its own, so an unknown one does not end the search, and is no guess. */
  async byRequest(request: IncomingMessage, session: string | undefined): Promise<Identity> {
    if (!needsSignIn(this.settings)) return ANYONE;
    const token = bearerIn(request.headers.authorization);
    const byProxy = this.#byProxy(request);
    const caller = this.#byToken(token) ?? (await this.#bySession(session)) ?? byProxy;
    if (byProxy || (token === undefined && session === undefined)) return caller;
    // A cookie is signed with a token, so it can test a guess too.
    const isRight = caller?.by === (token === undefined ? "cookie" : "token");
    const hasTurn = await this.#guesses.takeTurn(request.socket.remoteAddress ?? "", `${token} ${session}`, isRight);
    return hasTurn ? caller : "too_many_guesses";
  }

  async signOut(session: string | undefined): Promise<void> {
    if (session && (await this.#bySession(session))) await this.signOuts.add(session, endOf(session));
  }

  async #paced(address = "", token: string, caller: Caller | null): Promise<Identity> {
    return (await this.#guesses.takeTurn(address, token, caller !== null)) ? caller : "too_many_guesses";
  }

  #byToken(shown: string | undefined): Caller | null {
    return shown === undefined ? null : this.#holder("token", (token) => isSame(shown, token));
  }

  async #bySession(session = ""): Promise<Caller | null> {
    if (!(endOf(session) > Date.now())) return null;
    const caller = this.#holder("cookie", (token) => isSame(session, sessionFor(token, endOf(session))));
    return caller && !(await this.signOuts.has(session)) ? caller : null;
  }

  #byProxy({ socket: { remoteAddress }, headersDistinct }: IncomingMessage): Caller | null {
    const proxy = this.settings.trustedProxy;
    if (!proxy || !remoteAddress || !this.#proxies.check(remoteAddress, familyOf(remoteAddress))) return null;
    // Two values mean that the proxy added its own to one that the client sent.
    const [user, another] = headersDistinct[proxy.userHeader.toLowerCase()] ?? [];
    if (!user || another !== undefined) return null;
    // Node reads a header as Latin-1, and proxies write names in UTF-8.
    const name = Buffer.from(user, "latin1").toString();
    return { name, role: proxy.admins.includes(name) ? "admin" : proxy.role, by: "proxy" };
  }

  #holder(by: Caller["by"], matches: (token: string) => boolean): Caller | null {
    const [found] = this.settings.tokens.filter(({ token }) => matches(token));
    return found ? { name: found.name, role: found.role, by } : null;
  }
}
