import { homeLink } from "../route";
import logo from "./logo.svg";

export function Brand() {
  return (
    <a className="brand" href={homeLink} title="All flows">
      <img src={logo} alt="" />
      Tenon
    </a>
  );
}
