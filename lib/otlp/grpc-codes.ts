const [INVALID_ARGUMENT, UNAVAILABLE] = [3, 14];

/** The gRPC status for each reason to refuse an export. Exporters retry UNAVAILABLE. */
export const GRPC_CODES = {
  bad_request: INVALID_ARGUMENT,
  real_in_demo: INVALID_ARGUMENT,
  forbidden: 7,
  too_large: 8,
  unimplemented: 12,
  overloaded: UNAVAILABLE,
  storage_failed: UNAVAILABLE,
  too_many_requests: UNAVAILABLE,
  unauthorized: 16,
};
