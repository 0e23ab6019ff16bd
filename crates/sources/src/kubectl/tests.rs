use super::*;

fn canonical(line: &str) -> Option<String> {
    Kubectl::parse(line).map(|command| command.to_string())
}

#[test]
fn spellings_of_one_command_agree() {
    let spellings: &[(&str, &[&str])] = &[
        (
            "kubectl get pods -n shop -o wide",
            &[
                "k get po -nshop -owide",
                "sudo /usr/local/bin/kubectl --namespace shop get pod --output=wide",
                "KUBECONFIG=/a/b kc --context prod -n=shop get Pods -o wide | grep cart",
                "watch -n 2 k3s kubectl get -o wide pods -n shop 2>&1",
                r".\kubectl.exe --kubeconfig C:\kube\config get pods -n shop -o wide",
                "minikube kubectl -- get pods -n shop -o wide -w",
            ],
        ),
        ("kubectl get pods -A -o wide", &["k get po -Aowide", "oc get po --all-namespaces -owide"]),
        ("kubectl describe nodes a", &["kubectl describe no/a -n shop"]),
        ("kubectl describe deployments a b", &["kubectl describe deployment.apps/a deploy/b"]),
        ("kubectl get pods,services", &["kubectl get po,svc"]),
        ("kubectl get pods/a services/b", &["kubectl get po/a svc/b"]),
        ("kubectl get pods -l a=1,b=2", &["kubectl get pods --selector 'b==2, a=1'"]),
        ("kubectl get events", &["kubectl events", "k get ev --sort-by .lastTimestamp | tail"]),
        ("kubectl get certificates", &["kubectl get certificate"]),
        (
            "kubectl logs a -c app --previous --tail 5",
            &["kubectl logs -fp pod/a app --tail=5", "kubectl logs --tail 5 -p -capp a"],
        ),
        ("kubectl logs deployments/a", &["kubectl logs deploy/a --previous=false"]),
        ("kubectl get pods -o 'jsonpath={.items[*]}'", &["k get po -ojsonpath='{.items[*]}'"]),
    ];
    for (expected, lines) in spellings {
        for line in lines.iter().chain([expected]) {
            assert_eq!(canonical(line).as_deref(), Some(*expected), "{line}");
        }
    }
}

#[test]
fn what_is_not_a_plain_read_has_no_meaning() {
    for line in [
        "kubectl delete pod a",
        "kubectl get",
        "kubectl get pods; rm -rf x",
        "kubectl get pods -o json | jq .items",
        "kubectl logs $(kubectl get pods -o name)",
        "kubectl describe pod <name>",
        "kubectl get pods -n --server",
        "kubectl get pods -é",
        "kubelet get pods",
    ] {
        assert_eq!(canonical(line), None, "{line}");
    }
}
