import {
  Description,
  Field as Labelled,
  Input as TextInput,
  Label,
  Radio,
  RadioGroup,
  Textarea,
} from "@headlessui/react";
import { CircleAlert } from "lucide-react";
import { useId, type ChangeEvent } from "react";
import { Checks } from "./Checks";
import { choiceOf, isChecklist, isWords, type Choice, type Field } from "./fields";
import { Suggesting } from "./Suggesting";

interface Props {
  field: Field;
  value: string;
  error?: string;
  onChange: (value: string) => void;
}

/** A field's label, control, hint and error. */
export function Input(props: Props) {
  const { field, error } = props;
  const note = useId();
  return (
    <Labelled className="field" data-invalid={error ? "" : undefined}>
      <Label className="label">{field.label}</Label>
      {field.choices && isChecklist(field) ? (
        <Checks {...props} choices={field.choices} describedBy={note} />
      ) : (
        <Control {...props} />
      )}
      {error ? (
        <Description id={note} className="field-error" role="alert">
          <CircleAlert />
          {error}
        </Description>
      ) : (
        field.hint && (
          <Description id={note} className="hint">
            {field.hint}
          </Description>
        )
      )}
    </Labelled>
  );
}

function Control(props: Props) {
  const { field, value, error, onChange } = props;
  if (field.choices) return <Choices {...props} choices={field.choices} />;

  const { type = "object" } = field.schema;
  const invalid = Boolean(error);
  const common = {
    className: "input",
    placeholder: field.placeholder,
    autoComplete: "off",
    autoCapitalize: "none",
    spellCheck: false,
    "aria-required": field.required && !field.group,
    onChange: (event: ChangeEvent<{ value: string }>) => onChange(event.target.value),
  };
  if (field.suggestions?.length) {
    return (
      <Suggesting
        {...common}
        aria-invalid={invalid}
        suggestions={field.suggestions}
        value={value}
        onChange={onChange}
      />
    );
  }
  if (type === "object" || (type === "array" && !isWords(field.schema)))
    return <Textarea {...common} invalid={invalid} value={value} placeholder="JSON" rows={3} />;
  return (
    <TextInput {...common} invalid={invalid} value={value} inputMode={type === "integer" ? "numeric" : undefined} />
  );
}

function Choices({ field, choices, value, error, onChange }: Props & { choices: Choice[] }) {
  // A running value stays selectable after the platform stops offering it.
  const listed = value === "" || Boolean(field.conflict) || choices.some((choice) => choice.value === value);
  const detailed = choices.some((choice) => choice.details?.length);
  const all = listed ? choices : [...choices, { ...choiceOf(value), details: detailed ? ["Not on offer"] : [] }];
  return (
    <RadioGroup
      aria-label={field.label}
      className={detailed ? "tiles" : "segments"}
      value={value}
      onChange={onChange}
      aria-invalid={Boolean(error)}
      // A RadioGroup takes no Description from the field around it.
      aria-description={error ?? field.hint}
      // Enter would submit the form, when the user may only mean to choose.
      onKeyDownCapture={(event) => event.key === "Enter" && event.stopPropagation()}
    >
      {all.map((choice) => (
        <Radio key={choice.value} value={choice.value} className={detailed ? "tile" : "segment"}>
          <span>{choice.label}</span>
          {choice.details?.map((detail) => (
            <small key={detail}> {detail}</small>
          ))}
        </Radio>
      ))}
    </RadioGroup>
  );
}
