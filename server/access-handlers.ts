import { denialOf, UNKNOWN_TOKEN } from "../lib/access/roles";
import type { ACCESS_ROUTES } from "../lib/api/access-routes";
import { Gate, SESSION_COOKIE, SESSION_SECONDS, sessionFor } from "./access/gate";
import type { Exchange } from "./api";
import { ApiError } from "./errors";
import type { ApiParts, HandlersOf } from "./parts";

/** Lax, so that a link in an alert opens signed in. Writes are guarded by their Origin too. */
const cookieOptions = ({ request }: Exchange) =>
  ({
    path: "/",
    httpOnly: true,
    sameSite: "lax",
    // Behind a proxy that ends TLS, only the page's origin shows it.
    secure: request.protocol === "https" || request.headers.origin?.startsWith("https:") === true,
  }) as const;

export const accessHandlers = ({ settings }: ApiParts): HandlersOf<typeof ACCESS_ROUTES> => ({
  session(this: Exchange) {
    return Promise.resolve({ caller: this.request.caller });
  },

  signIn(this: Exchange, _input, { token }) {
    const caller = new Gate(settings).byToken(token);
    const denial = denialOf(caller, "viewer", true);
    if (!caller || denial) {
      const { code, message } = denial ?? UNKNOWN_TOKEN;
      throw new ApiError(code, message);
    }
    if (caller.by === "default") return Promise.resolve({ caller });
    const session = sessionFor(token, Date.now() + 1000 * SESSION_SECONDS);
    this.reply.setCookie(SESSION_COOKIE, session, { ...cookieOptions(this), maxAge: SESSION_SECONDS });
    return Promise.resolve({ caller: { ...caller, by: "cookie" } });
  },

  signOut(this: Exchange) {
    this.reply.clearCookie(SESSION_COOKIE, cookieOptions(this));
    return Promise.resolve({ caller: this.request.caller?.by === "cookie" ? null : this.request.caller });
  },
});
