import { CircleCheck, SearchX } from "lucide-react";
import { Link } from "wouter";
import type { Address, Environment } from "../api/types";
import { Snapshots } from "../list/Snapshots";
import { keyOf } from "../live/fleet";
import { useFinalSnapshots } from "../live/snapshots";
import { Namesakes } from "../recovery/Deleted";
import { Empty, Heading } from "../ui/Page";

const back = (
  <Link className="button" href="/">
    All environments
  </Link>
);

export function NotFound({ address }: { address: Address }) {
  const known = useFinalSnapshots().filter((one) => keyOf(one) === keyOf(address));
  return (
    <Empty icon={SearchX}>
      <Heading>Environment not found</Heading>
      <p>
        There is no <code>{address.name}</code> in <code>{address.namespace}</code> that you can see. It may have been
        deleted, or belong to another team.
      </p>
      <Namesakes of={address} />
      <Snapshots of={known} />
      {back}
    </Empty>
  );
}

export function Deleted({ env }: { env: Environment }) {
  const released = env.management === "Released";
  return (
    <Empty icon={CircleCheck}>
      <Heading>{`${env.name} was ${released ? "released" : "deleted"}`}</Heading>
      <p>{env.management ? "What it had in the cloud runs on." : "All of its resources are gone."}</p>
      <Namesakes of={env} />
      {back}
    </Empty>
  );
}
