// The portal's names for the types that `npm run generate` makes from the server's description.
import type { components } from "./schema.gen";

type Schemas = components["schemas"];

export type Address = Pick<Environment, "namespace" | "name">;
export type Addon = Schemas["AddonStatus"];
export type Backups = Schemas["Backups"];
export type Budget = Schemas["Budget"];
export type Catalog = Schemas["Catalog"];
export type CatalogAddon = Schemas["CatalogAddon"];
export type Cloud = Schemas["Cloud"];
export type Consequence = Schemas["Consequence"];
export type Cost = Schemas["Cost"];
export type CostLine = Schemas["CostLine"];
export type CostReport = Schemas["CostReport"];
export type CostSum = Schemas["CostSum"];
export type Created = Schemas["Created"];
export type Deleted = Schemas["Deleted"];
export type DeletedList = Schemas["DeletedList"];
export type Environment = Schemas["Environment"];
export type EnvironmentList = Schemas["EnvironmentList"];
export type FieldChange = Schemas["FieldChange"];
export type FieldError = Schemas["FieldProblem"];
export type History = Schemas["History"];
export type PendingChange = Schemas["PendingChange"];
export type Phase = Environment["phase"];
export type Plan = Schemas["Preview"];
export type ProblemBody = Schemas["Problem"];
export type Resource = Schemas["ResourceStatus"];
export type ResourceChange = Schemas["ResourceChange"];
export type ResourceState = Resource["state"];
export type RestoreRequest = Schemas["RestoreRequest"];
export type Revision = Schemas["HistoryEntry"];
export type Rollout = Schemas["Rollout"];
export type RolloutState = Schemas["RolloutState"];
export type RolloutWave = Schemas["RolloutWave"];
export type Service = NonNullable<Resource["service"]>;
export type Session = Schemas["Session"];
export type StreamEvent = Schemas["Event"];
export type Target = Schemas["Target"];
export type Tier = Schemas["Tier"];
export type UndeleteRequest = Schemas["UndeleteRequest"];

export const phases = ["Ready", "Provisioning", "Updating", "Degraded", "Failed", "Deleting"] satisfies Phase[];

/** What a form holds. Its fields come from the catalog's schema, so it may have others too. */
export type Parameters = Partial<Schemas["Parameters"]> & Record<string, unknown>;

export type PlanRequest = Omit<Schemas["PlanRequest"], keyof Schemas["Parameters"]> & Parameters;

/** The part of JSON Schema that forms are built from. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: (string | number)[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Schema;
  minItems?: number;
  pattern?: string;
  format?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  required?: string[];
}
