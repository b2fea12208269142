/** Raise it in any release in which the same spans give other turns. Builders then derive all stored turns again. */
export const DERIVATION_VERSION = 2;
