import "./copy.test";
import "./investigation.test";
import "./states.test";
import "./triage.test";
import "./user_text.test";
