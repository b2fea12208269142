import { denialOf, UNKNOWN_TOKEN } from "../../../lib/access/roles";
import type { ACCESS_ROUTES } from "../../../lib/api/access-routes";
import { SESSION_COOKIE, SESSION_SECONDS, sessionFor } from "../../access/gate";
import { ApiError } from "../../http/errors";
import type { HandlersOf, HttpContext } from "../../http/parts";

/** Lax, so that a link in an alert opens signed in. Writes are guarded by their Origin too. */
const cookieOptions = ({ request }: HttpContext) =>
  ({
    path: "/",
    httpOnly: true,
    sameSite: "lax",
    // Behind a proxy that ends TLS, only the page's origin shows it.
    secure: request.protocol === "https" || request.headers.origin?.startsWith("https:") === true,
  }) as const;

export const accessHandlers = (): HandlersOf<typeof ACCESS_ROUTES> => ({
  session(this: HttpContext) {
    return Promise.resolve({ caller: this.request.caller });
  },

  async signIn(this: HttpContext, _input, { token }) {
    const caller = await this.request.server.gate.byToken(token, this.request.ip);
    const denial = denialOf(caller, "viewer", true);
    if (!caller || caller === "too_many_guesses" || denial) {
      const { code, message } = denial ?? UNKNOWN_TOKEN;
      throw new ApiError(code, message);
    }
    if (caller.by === "default") return { caller };
    const session = sessionFor(token, Date.now() + 1000 * SESSION_SECONDS);
    this.reply.setCookie(SESSION_COOKIE, session, { ...cookieOptions(this), maxAge: SESSION_SECONDS });
    return { caller: { ...caller, by: "cookie" } };
  },

  async signOut(this: HttpContext) {
    await this.request.server.gate.signOut(this.request.cookies[SESSION_COOKIE]);
    this.reply.clearCookie(SESSION_COOKIE, cookieOptions(this));
    return { caller: this.request.caller?.by === "cookie" ? null : this.request.caller };
  },
});
