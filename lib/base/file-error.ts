import { codeOf, InputError, messageOf } from "./errors";

const REASONS: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  EISDIR: "this is a folder, not a file",
  ENOTDIR: "a part of this path is a file, not a folder",
  EEXIST: "this is a file, not a folder",
  ERR_STRING_TOO_LONG: "one JSON value is over 512 MB; split it into smaller files",
};

export const fileError = (path: string, error: unknown): InputError =>
  new InputError(`${path}: ${REASONS[codeOf(error) ?? ""] ?? messageOf(error)}`);
