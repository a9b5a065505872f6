import type { IntervalJoinSettings } from "../../api/flow";
import { describeDuration } from "../../model/duration";
import { chosenTime, samePath, timeProperties } from "../../model/properties";
import { Notice } from "../../ui/Notice";
import { useInput, useSettings } from "../context";
import { DurationField, SelectField } from "../fields";

const sides = ["left", "right"] as const;
const opposite = { left: "right", right: "left" } as const;

function describeOffset(offset: string): string {
  if (/^-?0+\D/.test(offset)) return "the time of";
  return offset.startsWith("-") ? `${describeDuration(offset.slice(1))} before` : `${describeDuration(offset)} after`;
}

export function Interval() {
  const [settings, update] = useSettings<IntervalJoinSettings>();
  const inputs = { left: useInput(0), right: useInput(1) };
  const { anchor = "left", start, end } = settings;
  const times = sides.flatMap((side) =>
    timeProperties(inputs[side].stream).map(({ sql, path }) => ({ side, sql, path })),
  );

  // Both lists offer the times of both inputs: a choice in one leaves the other input to the other list.
  function eventField(label: string, isAnchor: boolean) {
    const side = isAnchor ? anchor : opposite[anchor];
    const path = chosenTime(inputs[side].stream, settings[`${side}_time`]);
    function choose(sql: string) {
      const time = times.find((some) => some.sql === sql);
      if (time) update({ anchor: isAnchor ? time.side : opposite[time.side], [`${time.side}_time`]: time.path });
    }
    return (
      <SelectField
        label={label}
        setting={`${side}_time`}
        options={times.map(({ sql }) => [sql, sql])}
        onChange={choose}
        value={times.find((time) => time.side === side && samePath(time.path, path))?.sql}
      />
    );
  }

  return (
    <>
      <div className="columns">
        {eventField("Event that sets the interval", true)}
        {eventField("Event to detect", false)}
      </div>
      <div className="columns">
        <DurationField
          label="Offset to the start"
          setting="start"
          hint="A negative number looks back."
          value={start}
          onChange={(start) => update({ start })}
        />
        <DurationField label="Offset to the end" setting="end" value={end} onChange={(end) => update({ end })} />
      </div>
      <Notice
        tone="note"
        text={
          start &&
          end &&
          `An event of ${inputs[opposite[anchor]].name} matches from ${describeOffset(start)} an event of ${inputs[anchor].name} until ${describeOffset(end)} it.`
        }
      />
    </>
  );
}
