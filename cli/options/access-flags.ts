import { InvalidArgumentError, type Command } from "commander";
import { hostNameIn } from "../../lib/access/sites";
import { InputError } from "../../lib/base/errors";
import { presentToken } from "../../runtime/client-token";
import { flag, parseUrl } from "./flags";

const parseHosts = (text: string): string[] =>
  text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((entry) => {
      const name = hostNameIn(entry);
      if (!name) throw new InvalidArgumentError("Use whole host names, such as turnscope,turnscope.example.com.");
      return name;
    });

/** Commander takes a switch's variable as on whatever it holds, and "false" must not open a server. */
function parseSwitch(text: string): boolean {
  if (!/^(true|1|false|0|)$/i.test(text)) throw new InvalidArgumentError("Use true or false.");
  return /^(true|1)$/i.test(text);
}

export const withAccessFlags = (command: Command): Command =>
  command
    .addOption(
      flag("--public-url <url>", "the dashboard's public address, used for links in alerts").argParser(parseUrl),
    )
    .addOption(flag("--allowed-hosts <names>", "additional host names that this server accepts").argParser(parseHosts))
    .addOption(
      flag(
        "--allow-anonymous [true|false]",
        "listen on a non-loopback address even with no tokens configured",
      ).argParser(parseSwitch),
    )
    .addOption(flag("--tls-cert <file>", "a PEM certificate chain, for TLS on all three ports"))
    .addOption(flag("--tls-key <file>", "its PEM private key"));

/** For a command that talks to a server. The command itself need not pass the token along. */
export const withTokenFlag = (command: Command): Command =>
  command
    .addOption(flag("--token <token>", "an access token for that server; the variable keeps it out of process lists"))
    .hook("preAction", () => {
      const { url, token } = command.opts<{ url?: string; token?: string }>();
      // `fetch` would refuse it too, in a message that repeats the password.
      if (/^https?:\/\/[^/]*@/.test(url ?? ""))
        throw new InputError("--url takes no user name or password. Give a token with --token or TURNSCOPE_TOKEN.");
      presentToken(token);
    });
