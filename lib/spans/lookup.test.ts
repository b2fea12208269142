import { expect, it } from "vitest";
import { span } from "../../testing/kit-spans";
import { settingsSchema } from "../settings";
import { contentFilter } from "./content";
import { searchedSpellings, storedSpellings } from "./lookup";

const finds = (typed, stored, key = "app.caller_number") =>
  searchedSpellings(typed).some((form) => storedSpellings(stored, key).includes(form));

it("finds a phone number however either side wrote it", () => {
  const forms = [
    "+44 20 7946 0958",
    "+442079460958",
    "0044 20-7946-0958",
    "011 44 20 7946 0958",
    "0011 44 20 7946 0958",
    "+44 (0)20 7946 0958",
    "tel:+44-20-7946-0958;ext=1",
    "sip:+442079460958@pbx.example;user=phone",
    '"Ada" <SIPS:%2B442079460958@pbx.example>',
    "\u202a+44\u00a020\u20117946\u20110958\u202c",
  ];
  for (const other of [...forms, "442079460958", "(020) 7946 0958"])
    expect(forms.filter((form) => !finds(form, other) || !finds(other, form))).toEqual([]);
  expect([finds("020 7946 0958", "442079460958"), finds("442079460958", "020 7946 0958")]).toEqual([true, true]);
  expect(finds("(415) 555-0132", "+14155550132")).toBe(true);
  expect(finds("087 123 4567", "+353871234567")).toBe(true);
});

it.each([
  ["+442079460959", "+442079460958"],
  ["+33 20 7946 0958", "+442079460958"],
  ["7946 0958", "+442079460958"],
  ["sip:ada@a.example", "sip:ada@b.example"],
  ["a-1", "a1"],
])("keeps %s apart from %s", (typed, stored) => expect(finds(typed, stored)).toBe(false));

it.each(["app.account_id", "app.account_number", "customerId", "app.ref"])("matches %s only exactly", (key) => {
  const accounts = ["1234567", "01234567", "001234567", "44001234567", "123-4567"];
  for (const typed of accounts) expect(accounts.filter((stored) => finds(typed, stored, key))).toEqual([typed]);
});

it("knows a phone number by its form, whatever its key is called", () => {
  for (const stored of ["+442079460958", "020 7946 0958", "011 44 20 7946 0958"])
    expect(finds("0044 20 7946 0958", stored, "app.contact"), stored).toBe(true);
  expect(finds("0113 496 0000", "+441134960000"), "Leeds").toBe(true);
});

it("finds other keys whatever their case", () => expect(finds(" Ada@Example.com", "ada@example.com")).toBe(true));

it.each([{}, { content: { store: true } }, { content: { keep: ["phone"] }, dimensions: { caller: "phone" } }])(
  "leaves only hashes of a lookup key, or without a hash nothing, given %j",
  (more) => {
    const settings = settingsSchema.parse({ lookupKeys: ["phone", "voice.tag.account"], ...more });
    const received = span("voice.turn", 0, 1, {
      attributes: { phone: 5550001, "voice.tag.account": ["x5550002"], ok: true },
      resource: { phone: "x5550003" },
      events: [{ name: "dialled", timeUs: 1, attributes: { phone: "x5550004" } }],
    });
    const dropped = contentFilter(settings)(received);
    expect(JSON.stringify(dropped)).not.toContain("555000");
    expect(dropped.attributes).toEqual({ ok: true });
    expect(contentFilter(settings, (spelling) => `#${spelling.at(-1)}`)(received)).toEqual({
      ...dropped,
      attributes: { ok: true, "turnscope.lookup": ["#1", "#1", "#3", "#4", "#2"] },
    });
  },
);
