// How a test call is told from a customer's.
import type { Turn } from "../turns/turn";

export const TEST_CALL_DIMENSION = "testCall";

/** The digits of its Twilio call and stream SIDs begin alike. */
export const TEST_CALL_ID_PREFIX = "7e57ca1100";
const TEST_CALL_ID = new RegExp(`^(CA|MZ)${TEST_CALL_ID_PREFIX}`);

/** An agent's own spans come long before the caller's recording, which may never come. Their id tells at once. */
export const isTestCallId = (conversationId: string): boolean => TEST_CALL_ID.test(conversationId);

export const isTestCall = ({ dimensions }: Pick<Turn, "dimensions">): boolean =>
  dimensions[TEST_CALL_DIMENSION] === "true";
