"""What is changed inside moto, where no refusal by the front can make it behave as AWS does, or where it is slow."""

from functools import cache

import moto.backends
import moto.core.responses
import moto.elbv2.models
import moto.elbv2.utils
import moto.iam.models
from moto.elb.models import ELBBackend
from moto.elbv2.exceptions import DuplicateListenerError
from moto.elbv2.models import ELBv2Backend

motos_register_instances, motos_create_listener = ELBBackend.register_instances, ELBv2Backend.create_listener


def network_arn(**parts):
    """moto spells every load balancer's ARN as an application one's. All of ours are network ones."""
    return moto.elbv2.utils.make_arn_for_load_balancer(**parts).replace("/app/", "/net/")


def register_instances(backend, name, ids):
    """ELB registers a machine once, and moto as often as it is asked to."""
    return motos_register_instances(backend, name, [id for id in ids if id not in backend.get_load_balancer(name).instance_ids])


def create_listener(backend, load_balancer_arn, protocol, port, actions, **rest):
    """ELB keeps one listener on a port and answers a repeat with it. moto makes another."""
    balancer = backend.load_balancers.get(load_balancer_arn)
    for listener in balancer.listeners.values() if balancer else []:
        if listener.port == port:
            if (listener.protocol, [action.data for action in listener.default_actions]) != (protocol, actions):
                raise DuplicateListenerError()
            return listener
    return motos_create_listener(backend, load_balancer_arn=load_balancer_arn, protocol=protocol, port=port, actions=actions, **rest)


def install(account):
    # MOTO_ACCOUNT_ID would pin every caller to one account, even after AssumeRole.
    moto.iam.models.DEFAULT_ACCOUNT_ID = account
    moto.elbv2.models.make_arn_for_load_balancer = network_arn
    ELBBackend.register_instances, ELBv2Backend.create_listener = register_instances, create_listener
    # moto lists its own folder and the methods of a service anew for every request.
    moto.backends.list_of_moto_modules = tuple(moto.backends.list_of_moto_modules()).__iter__
    moto.core.responses.method_names_from_class = cache(moto.core.responses.method_names_from_class)
