use super::*;

fn set(setting: &str) -> Result<Rules, String> {
    let mut rules = Rules::default();
    rules.set(setting).and_then(|()| rules.validate()).map_err(|error| error.to_string())?;
    Ok(rules)
}

#[test]
fn settings_are_read_as_people_type_them() {
    assert_eq!(set("gap=.5").unwrap().gap, 0.5);
    assert_eq!(set("min-support = 2").unwrap().min_support, 2);
    assert_eq!(set("combine=max").unwrap().combine, Combine::Max);
    assert!(!set("focus=off").unwrap().focus && !set("team=false").unwrap().team);
}

#[test]
fn a_bad_setting_is_named() {
    assert_eq!(set("gap=2").unwrap_err(), "`gap` must be from 0 to 1");
    assert_eq!(set("gap").unwrap_err(), "`gap` is not of the form KEY=VALUE");
    assert!(set("gapp=1").unwrap_err().starts_with("`gapp` is not a setting; the settings are "));
    for setting in ["k=-1", "k=many", "k=1.5", "k=NaN"] {
        assert!(set(setting).unwrap_err().starts_with("`k` "), "{setting}");
    }
}
