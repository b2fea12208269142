export interface Endpoint {
  /** The base URL, which usually ends in /v1. */
  url: string;
  model: string;
  apiKey?: string;
  /** For speech. The default is OpenAI's "alloy". */
  voice?: string;
}

/** The messages quote neither the URL nor the key, since a secret can be in either. */
export function validateEndpoint(role: string, { url, apiKey }: Endpoint): void {
  // Given an empty URL, the SDK would call OpenAI.
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error(`The ${role} endpoint needs an http or https URL, such as http://127.0.0.1:8000/v1.`);
  }
  const { username, password, search, hash } = new URL(url);
  if (username || password || search || hash) {
    throw new Error(`The ${role} endpoint's URL must have no user name, password, query or fragment.`);
  }
  if (apiKey && !/^[!-~]+$/.test(apiKey)) {
    throw new Error(`The ${role} endpoint's key has a space, a line break or a character that is not ASCII.`);
  }
}
