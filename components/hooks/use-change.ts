import { useMutation, useQueryClient, type UseMutationResult } from "@tanstack/react-query";

/** A change through the API. All that is on screen is fetched again after it. */
export function useChange<Reply, Input = void>(
  send: (input: Input) => Promise<Reply>,
): UseMutationResult<Reply, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: send, onSuccess: () => void client.invalidateQueries() });
}
