import { useLayoutEffect, useRef, type ReactNode } from "react";

interface DialogProps {
  label: string;
  className?: string;
  /** What Escape does. Without it, one of the dialog's buttons must be chosen. */
  onEscape?: () => void;
  children: ReactNode;
}

export function Dialog({ label, className = "small", onEscape, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLInputElement>("[data-autofocus]")?.select();
    element?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => element?.close();
  }, []);

  return (
    // React Flow leaves alone the keys that are pressed inside `nokey`.
    <dialog
      ref={dialog}
      className={`dialog nokey ${className}`}
      aria-label={label}
      onCancel={(event) => event.preventDefault()}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || event.defaultPrevented) return;
        event.preventDefault();
        onEscape?.();
      }}
    >
      {children}
    </dialog>
  );
}
