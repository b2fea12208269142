import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { InputError } from "../../lib/base/errors";
import { isMessage } from "../../lib/otlp/fields";
import type { Proof } from "../../lib/platforms/platform";
import { webhookSecretOf } from "../../lib/platforms/settings";
import type { ProblemLog } from "../metrics/problem-log";
import { bodyOf, STATUS } from "../receive/http-receiver";
import { RETRY_AFTER_SECONDS } from "../receive/intake";
import type { Refusal } from "../receive/refusal";
import { MemoryShare, refusalOfFields } from "../receive/request-memory";
import type { PlatformFeed } from "./feed";

const isSame = (a: string, b: string): boolean =>
  timingSafeEqual(createHash("sha256").update(a).digest(), createHash("sha256").update(b).digest());

/** What can be told without the body. */
function faultOf(proof: Proof, secret: string): string | null {
  if ("secret" in proof) return isSame(proof.secret, secret) ? null : "Its secret is wrong.";
  return Math.abs(Date.now() - proof.signedAtMs) <= proof.validForMs
    ? null
    : "Its signature is stale. If it is new, check this server's clock.";
}

function isSigned(body: Buffer, proof: Proof, secret: string): boolean {
  if ("secret" in proof) return true;
  const { before = "", after = "", digest } = proof;
  return isSame(
    createHmac("sha256", secret).update(before).update(body).update(after).digest("hex"),
    digest.toLowerCase(),
  );
}

async function take(feed: PlatformFeed, body: Buffer): Promise<Refusal | null> {
  const { platform } = feed.client;
  try {
    const event: unknown = JSON.parse(body.toString());
    // An event that is not known must pass too, or the platform would turn the webhook off.
    for (const call of (isMessage(event) && platform.callsIn(event)) || []) {
      const report = platform.translate(call);
      const refusal = report && (await feed.store(report));
      if (refusal) return refusal;
    }
    return null;
  } catch (error) {
    if (!(error instanceof InputError || error instanceof SyntaxError)) throw error;
    // The parser's own message quotes the body.
    const message = error instanceof SyntaxError ? "A webhook's body is not JSON." : error.message;
    feed.complain(message);
    return { refused: "bad_request", message };
  }
}

export function addWebhookRoutes(scope: FastifyInstance, feeds: readonly PlatformFeed[], problems: ProblemLog): void {
  scope.removeAllContentTypeParsers();
  // A signature is of the bytes as they came.
  scope.addContentTypeParser("*", (_request, _body, parsed) => parsed(null));

  scope.post(
    "/v1/webhooks/:name",
    async (request: FastifyRequest<{ Params: { name: string } }>, reply): Promise<FastifyReply> => {
      const feed = feeds.find(({ client }) => client.settings.name === request.params.name);
      const secret = feed && webhookSecretOf(feed.client.settings);
      if (!feed || !secret)
        return reply.code(404).send({ message: "The configuration has no platform of this name with a secret." });
      const deny = (message: string): FastifyReply => {
        problems.count(
          "denied",
          0,
          `Refused a webhook for ${feed.client.settings.name} from ${request.ip}. ${message}`,
        );
        return reply.code(401).send({ message });
      };
      const proof = feed.client.platform.proofIn((name) => request.headers[name]?.toString());
      if (!proof) return deny(`It has no signature or secret, as ${feed.client.platform.label} sends one.`);
      const fault = faultOf(proof, secret);
      if (fault) return deny(fault);

      const share = new MemoryShare();
      try {
        const body = await bodyOf(request.raw, request.headers["content-encoding"] === "gzip", share);
        if (Buffer.isBuffer(body) && !isSigned(body, proof, secret))
          return await deny("Its signature is wrong. Check the secret.");
        const refusal = Buffer.isBuffer(body) ? (refusalOfFields(body, "json") ?? (await take(feed, body))) : body;
        if (!refusal) return await reply.send({});
        if (STATUS[refusal.refused] === 413) feed.complain(refusal.message);
        if (STATUS[refusal.refused] === 503) reply.header("retry-after", RETRY_AFTER_SECONDS);
        return await reply.code(STATUS[refusal.refused]).send({ message: refusal.message });
      } finally {
        share.release();
      }
    },
  );
}
