// The server words its messages for people who read manifests. This puts them in the portal's terms.
import { capitalize, humanize, inWords, moment, showValue } from "./format";
import { services, whenFull } from "./services";

const labels = new Map(
  Object.entries({
    addons: "Add-ons",
    ttl: "Time to live",
    provider: "Cloud",
    dbVersion: "PostgreSQL version",
    dbReplicas: "Read replicas",
    dbExtensions: "PostgreSQL extensions",
    restoreFrom: "Restore source",
    "restoreFrom.environment": "Source environment",
    "restoreFrom.time": "Point in time",
    rotateEvery: "Rotate passwords every",
    databaseFrom: "Borrowed database",
    "databaseFrom.environment": "Database of",
    importFrom: "Import",
    "importFrom.database": "Existing database",
    "importFrom.cache": "Existing cache",
    "importFrom.passwordSecret": "Secret with its passwords",
    "status.protected": "Protection",
    "metadata.name": "Name",
  }),
);

/** What the portal calls the field at a path. */
export function labelOf(path: string): string {
  const [, addon, within] = /^addons\.([^.]+)(?:\.(?:values\.)?(.+))?$/.exec(path) ?? [];
  if (addon) return within ? `${addon}: ${within}` : `Add-on ${addon}`;
  return labels.get(path) ?? humanize(path.slice(path.lastIndexOf(".") + 1));
}

/** A parameter's value in words. An unset one is shown as what that means, where the portal knows. */
export function showParameter(path: string, value: unknown): string {
  const list = Array.isArray(value) ? value.map(showValue) : undefined;
  if (/^addons\.[^.]+$/.test(path)) return value ? "chosen" : "none";
  switch (path) {
    case "services":
      return inWords(services.filter((service) => list?.includes(service) ?? true));
    case "dbExtensions":
    case "snapshots":
      return list?.length ? list.join(", ") : "none";
    case "dbReplicas":
      return value ? showValue(value) : "none";
    case "cacheEviction":
      return (typeof value === "string" && whenFull(value)) || "the cloud's default";
    default:
      return showValue(value);
  }
}

const partNames = new Map(
  Object.entries({
    "rds-database": "PostgreSQL server",
    "sql-instance": "PostgreSQL server",
    "postgres-server": "PostgreSQL server",
    "postgres-cluster": "PostgreSQL server",
    "sql-database": "Application database",
    "postgres-database": "Application database",
    "redis-cache": "Cache server",
    "connection-secret": "Connection Secret",
  }),
);

/** What the portal calls the resource with a key. */
export function partName(key: string): string {
  const replica = /^(?:rds|sql|postgres)-replica-(\d+)$/.exec(key);
  if (replica) return `Read replica ${replica[1] ?? ""}`;
  const words = key
    .replace(/^(db|rds|sql|postgres)-/, "database-")
    .replace(/-ingress-.*/, "-firewall-rule")
    .replace(/-[0-9a-f]{8}$/, "");
  return partNames.get(key) ?? capitalize(words.replaceAll("-", " "));
}

const midSentence = (name: string) => name.replace(/^(?!PostgreSQL)./, (first) => first.toLowerCase());

/** What Crossplane, the providers and the clouds' libraries put around an error, from the outside in. */
const wrappings: [RegExp, string][] = [
  [/cannot compose resources: |pipeline step "[^"]*" returned a fatal result: /g, ""],
  [/\b(async )?(connect|observe|create|update|apply|delete|destroy) failed: /g, ""],
  [/cannot initialize the Terraform .*? client: |cannot get terraform setup: /g, ""],
  [/failed to \w+ the resource: /g, ""],
  // The summary is followed by a detail, which may repeat it. A long message has lost its end.
  [/\[\{0 (.+?)(?: \1)? *(?:\[[^[\]]*\]\}\]|$)/g, "$1"],
  [/\b[a-z]+ing [A-Z][\w ]*(\([^)]*\))?: (?=operation error|performing)/g, ""],
  [/operation error [\w ]+: \w+, (https response error StatusCode: \d+, )?(api error )?/g, ""],
  [/performing \w+: |unexpected status \d+ (\([^)]*\) )?with (error|response): /g, ""],
  [/Error,? [^:]*: (?=googleapi)/g, ""],
  [/googleapi: Error \d+: /g, ""],
  [/cannot resolve references: \S+ /g, ""],
];

/** The portal has a button for approval, and shows times in the reader's zone. */
const phrases: [RegExp, string][] = [
  [/, which is the annotation \S+\/approve-changes=\w+/g, ""],
  [/annotate the environment with \S+\/approve-changes=\w+/g, "approve it"],
  [/`appenv undelete \S+` brings/g, "undeleting brings"],
  [/(The add-on \S+) failed: /g, "$1 failed, because "],
  [/; see `kubectl logs (job\/\S+) -n \S+`/g, "; the log of $1 has more"],
  [/raise maxEnvironments/g, "raise the limit"],
  [/\b(applicationenvironments|appenvs)\b(?![./])/g, "environments"],
  [/its status\.database\.finalSnapshot/g, "its final snapshot"],
  [/status\.protected to turn false/g, "the environment to show it as off"],
  [/\bspec(\.crossplane)?\.composition(Selector\.matchLabels\.provider|Ref\.name)/g, "the cloud"],
];

// A quotation, a command or a word with a slash, colon or = inside is a value, and stays as it is.
const token = /"[^"]*"|`[^`]*`|[\w[\]]+(?:[-./:=][\w[\]]+)*/g;
const path =
  /^(spec|status|metadata|input|restoreFrom|databaseFrom|importFrom)\.[\w.[\]]+$|^ttl$|^[a-z]{2,}([A-Z][a-z]+)+(GiB)?$/;

/** Takes the wrapping off errors, and puts names for field paths and resource keys. */
export function plain(message: string, resources: { key: string }[] = []): string {
  const text = [...wrappings, ...phrases]
    .reduce((so, [pattern, to]) => so.replace(pattern, to), message)
    .replace(/\bat (\d{4}-\d\d-\d\dT[\d:]{8}Z)/g, (_, time: string) => `on ${moment(Date.parse(time))}`);
  return text.replace(token, (word, at: number) => {
    const name = nameFor(word, resources);
    if (!name) return word;
    if (!/(^|[.!?] |\n)$/.test(text.slice(0, at))) return name;
    return capitalize(text[at + word.length] === ":" ? name.replace(/^the /, "") : name);
  });
}

function nameFor(word: string, resources: { key: string }[]): string | undefined {
  // A key without a hyphen is a word already.
  if (partNames.has(word) || (word.includes("-") && resources.some(({ key }) => key === word))) {
    return `the ${midSentence(partName(word))}`;
  }
  if (!path.test(word)) return undefined;
  const name = midSentence(labelOf(word.replace(/^spec\.parameters\.|\[\w*\]/g, "")));
  return word.startsWith("input.") ? `the platform setting for ${name}` : name;
}

/** Makes a sentence of an error. */
export function sentence(text: string): string {
  const start = /^[a-z]+( |$)/.test(text) ? capitalize(text) : text;
  return /[.!?…]$/.test(start) ? start : `${start}.`;
}

/** Says what a setting such as prices.databases[db.t3.micro] is the price of. */
export function priceName(setting: string): string {
  return setting.startsWith("prices.storageGiB") ? "storage" : setting.replace(/^prices\.\w+\[(.*)\]$/, "$1");
}
