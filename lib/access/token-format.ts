/** What a header can carry unchanged, over HTTP and gRPC alike. */
export const TOKEN_PATTERN = /^[\x21-\x7e]+$/;
export const TOKEN_ADVICE = "use ASCII letters, digits and punctuation, with no spaces";
