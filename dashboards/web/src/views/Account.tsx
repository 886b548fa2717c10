import { navigate, useParam } from "../router";
import { useCaller } from "../session";
import { useTitle } from "../ui/layout";
import { SignIn } from "../ui/SignIn";
import { Notice } from "../ui/states";

export function AccountView() {
  useTitle("Sign in");
  const caller = useCaller();
  const next = useParam("next");
  const returns = /^\/(?![/\\\s])/.test(next); // a path of this server
  if (!caller?.name) {
    return (
      <Notice title="Sign in">
        <p>A token with the triage role lets you triage incidents, exclude runs and retire suites.</p>
        <SignIn then={() => returns && navigate(next, "replace")} />
      </Notice>
    );
  }
  return (
    <Notice title={`Signed in as ${caller.name}`}>
      <p>
        Roles: {caller.roles.join(", ")}. Targets: {caller.targets.join(", ") || "all"}.
      </p>
      <a href="/">Go to the overview</a>
    </Notice>
  );
}
