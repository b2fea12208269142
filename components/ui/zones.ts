/** Some browsers list these zones only under the names that their cities once had. */
const RENAMED = new Map([
  ["Africa/Asmera", "Africa/Asmara"],
  ["America/Buenos_Aires", "America/Argentina/Buenos_Aires"],
  ["America/Coral_Harbour", "America/Atikokan"],
  ["America/Godthab", "America/Nuuk"],
  ["Asia/Calcutta", "Asia/Kolkata"],
  ["Asia/Katmandu", "Asia/Kathmandu"],
  ["Asia/Rangoon", "Asia/Yangon"],
  ["Asia/Saigon", "Asia/Ho_Chi_Minh"],
  ["Atlantic/Faeroe", "Atlantic/Faroe"],
  ["Europe/Kiev", "Europe/Kyiv"],
  ["Pacific/Enderbury", "Pacific/Kanton"],
  ["Pacific/Ponape", "Pacific/Pohnpei"],
  ["Pacific/Truk", "Pacific/Chuuk"],
]);

const current = (name: string): string => RENAMED.get(name) ?? name;

export const browserZone = (): string => current(new Intl.DateTimeFormat().resolvedOptions().timeZone);

/** With the chosen one, which an address can give under any of its names. */
export const zoneNames = (chosen: string | null): string[] => [
  ...new Set(["UTC", ...[...Intl.supportedValuesOf("timeZone").map(current), ...(chosen ? [chosen] : [])].sort()]),
];
