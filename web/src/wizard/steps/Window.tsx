import { useState, type ReactNode } from "react";
import type { JoinTimes, Path, WindowSettings } from "../../api/flow";
import { chosenTime, timeProperties } from "../../model/properties";
import { useInput, useSettings, useWizard } from "../context";
import { DurationField, PropertyField, YesNoField } from "../fields";

interface TimeFieldProps {
  port: number;
  setting: string;
  label?: string;
  value: Path | undefined;
  onChange: (path: Path) => void;
}

export function TimeField({ port, label, value, ...field }: TimeFieldProps) {
  const { name, stream } = useInput(port);
  return (
    <PropertyField
      label={label ?? `Event time of ${name}`}
      properties={timeProperties(stream)}
      value={chosenTime(stream, value)}
      {...field}
    />
  );
}

export function JoinTimeFields() {
  const [{ left_time, right_time }, update] = useSettings<JoinTimes>();
  return (
    <div className="columns">
      <TimeField port={0} setting="left_time" value={left_time} onChange={(left_time) => update({ left_time })} />
      <TimeField port={1} setting="right_time" value={right_time} onChange={(right_time) => update({ right_time })} />
    </div>
  );
}

export function WindowFields({ durationHint, children: timeFields }: { durationHint?: string; children: ReactNode }) {
  const { check } = useWizard();
  const [{ inherit = true, duration, slide }, update] = useSettings<WindowSettings>();
  const [wantsRolling, setWantsRolling] = useState(!!slide);
  const earlier = check?.inputs.find((stream) => stream?.window);
  const inherited = inherit ? earlier?.window : undefined;
  const isRolling = inherited ? inherited.slide !== inherited.duration : wantsRolling;

  function setRolling(rolls: boolean) {
    setWantsRolling(rolls);
    update({ slide: "" });
  }

  return (
    <>
      {earlier && (
        <YesNoField
          label={`Use the windows of ${earlier.name}`}
          setting="inherit"
          value={inherit}
          onChange={(inherit) => update({ inherit })}
        />
      )}
      {timeFields}
      <div className="columns">
        <DurationField
          label="Window duration"
          setting="duration"
          hint={inherited ? undefined : durationHint}
          disabled={!!inherited}
          value={inherited?.duration ?? duration}
          onChange={(duration) => update({ duration })}
        />
        {!inherited && (
          <YesNoField
            label="Rolling windows"
            hint="They overlap, so an event can be in several."
            value={isRolling}
            onChange={setRolling}
          />
        )}
        {isRolling && (
          <DurationField
            label="Offset between windows"
            setting="slide"
            hint="From the start of one to the start of the next."
            disabled={!!inherited}
            value={inherited?.slide ?? slide}
            onChange={(slide) => update({ slide })}
          />
        )}
      </div>
    </>
  );
}

export function JoinWindow() {
  return (
    <WindowFields>
      <JoinTimeFields />
    </WindowFields>
  );
}
