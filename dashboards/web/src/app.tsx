import { render } from "preact";
import "uplot/dist/uPlot.min.css";

render(<h1>convwatch</h1>, document.body);
