export function find<Found extends Element>(
  selector: string,
  kind: new () => Found,
  within: ParentNode = document,
): Found {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}`);
  return element;
}
