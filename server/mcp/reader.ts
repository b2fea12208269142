import { ROUTES, type ReplyOf, type RouteName } from "../../lib/api/routes";
import { checked } from "../http/api";
import type { HandlersOf } from "../http/parts";

/** Parameters as a query string gives them, which is what the routes' schemas parse. */
export type Query = Record<string, string | string[] | undefined>;

export type ReadRoute = {
  [Name in RouteName]: (typeof ROUTES)[Name]["method"] extends "GET" ? Name : never;
}[RouteName];

export type Read = <Name extends ReadRoute>(name: Name, query: Query) => Promise<ReplyOf<Name>>;

/** Calls the API's own handlers, without a trip over HTTP. */
export const readerOf =
  (handlers: HandlersOf<typeof ROUTES>): Read =>
  async <Name extends ReadRoute>(name: Name, query: Query) => {
    // The types cannot see that a route's schemas and its handler are picked by the same name.
    const handle = handlers[name] as (input: unknown) => Promise<ReplyOf<Name>>;
    return handle(checked(ROUTES[name].input, query));
  };
